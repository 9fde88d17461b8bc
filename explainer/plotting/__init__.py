"""Charts that lessons share. They turn data into marks, and import no lesson."""
