"""The marking app: a local web server over an output folder."""
