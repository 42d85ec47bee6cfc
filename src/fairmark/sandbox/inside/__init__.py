"""What runs beside untrusted code. Nothing that comes from here is trusted."""
