"""Timeline serialization, and the browser code that plays a timeline."""
