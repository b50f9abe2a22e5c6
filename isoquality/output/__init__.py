"""Results → tables, files, pictures and pages."""
