"""Rules that rewrite a plan into a cheaper one, one idea a file."""
