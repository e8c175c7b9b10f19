"""What can be taken away from a run: tables, charts, transcripts, a report and template sets."""
