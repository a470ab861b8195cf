"""What Pi, Codex and Gemini share: they keep no file of their state, so our hook keeps one for them."""
