"""Read and write timelines, subtitles, manifests and tables."""
