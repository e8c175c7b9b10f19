"""Tables and charts as plain data, so that a page, a download and a report show the very same thing."""
