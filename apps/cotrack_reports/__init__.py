"""Tables, plots and pages made from the library's results."""
