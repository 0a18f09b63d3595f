"""onnxhost-check --rules: tests rewrite rules on cases that it draws.

`search` steers: `build` makes a rule's left side a model, `apply` has the host rewrite it, and `judge` compares.
Nothing here parses or matches a rule. The host describes each one, and alone decides whether it fires.
"""
