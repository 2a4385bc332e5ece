"""Speaking time and share, added up from results by any grouping."""
