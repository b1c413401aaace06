"""From users' files to previews, datasets and problems."""
