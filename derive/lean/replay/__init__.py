"""Turn each step that the kernel took into certificates that Lean can check with no search.

Nothing here is trusted: a fault makes an export fail, or makes Lean reject the file. Each class
builds on the one before: ring, signs, functions, words, matrices, sums, chance, calculus, context.
"""
