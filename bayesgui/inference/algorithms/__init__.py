"""The algorithms of Sivia's interlude, to be watched. No reported number comes from them."""
