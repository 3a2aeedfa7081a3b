"""What a run hands over: plots, the HTML report and the folder of files."""
