"""Ways to collect beans: a board for a browser, an XLSForm, a paper card and its entry sheet."""
