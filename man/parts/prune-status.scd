0, also if the answer was no; or 125. If one thing cannot be removed, the others still are.
