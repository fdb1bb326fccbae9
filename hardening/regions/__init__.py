"""Secret-dependent regions: finding them, and their structure. Several passes share this."""
