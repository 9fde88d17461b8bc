"""The bundled tables. README.md beside them gives their sources and licences."""
