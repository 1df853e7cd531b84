"""`cldiff view`: a local web app that enlarges whatever part of a painting is looked at."""
