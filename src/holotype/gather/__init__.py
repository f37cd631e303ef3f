"""References from iNaturalist, for a list of names. Start at `gather.download.gather_references`."""
