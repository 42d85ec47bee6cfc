"""What graders are written with. The public names are exported by `fairmark`."""
