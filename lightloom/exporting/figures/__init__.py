"""Every matplotlib figure. Matplotlib takes half a second to load, so import these when drawing."""
