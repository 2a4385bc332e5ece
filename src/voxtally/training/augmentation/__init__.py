"""Make labelled scenes from voices, music, noise and rooms."""
