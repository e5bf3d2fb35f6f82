"""Questions put to tagged text: counts, keyness, concordances and corrections."""
