"""A web service for nanophotonic design."""
