"""``report.html``: the scorecard as one page that needs no other file, no network and no script."""
