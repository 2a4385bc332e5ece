"""The library's calls on labelled data. They join reading, training and scoring, as `api` does for one recording."""
