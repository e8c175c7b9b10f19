"""Studies, speakers and recordings: storage, preprocessing, import and export."""
