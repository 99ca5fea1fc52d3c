"""How it is minimised, and the certificates that say how well."""
