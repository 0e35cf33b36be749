"""The operators' pages. They sit above every layer, as one page shows a season's ledger, index and finals."""
