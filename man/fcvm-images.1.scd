fcvm-images(1)

# NAME

fcvm-images - list images

# SYNOPSIS

*fcvm images* [_OPTION_...] [_NAME_[:_TAG_]]

# DESCRIPTION

Lists the store's images as a table. *fcvm image ls* is the same. _NAME_ chooses a repository or one of its tags, and may have the wildcards of a shell.

# OPTIONS

*-q*, *--quiet*
	Print only their ids.

*--json*
	Print an array of objects with *id*, *names*, *created_at* and *size_bytes*.

*-f*, *--filter* _KEY_=_VALUE_
	Only those that match: *reference* (as _NAME_), *dangling* (*true* if it has no tag), *label*, *before* and *since* (an image), or *until* (a time). An image must match every label,
	and one value of each other key.

*--digests*
	Show the digest that each was pulled by.

*--no-trunc*
	Print whole ids.

*--format* _TEMPLATE_
	Print *json*, or fill in a template for each; see *fcvm-format*(7).

*-a*, *--all*
	No image is hidden, so this changes nothing.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm images --json | jq -r '.[].names[]'
```

# SEE ALSO

*fcvm*(1), *fcvm-pull*(1), *fcvm-tag*(1), *fcvm-rmi*(1), *fcvm-prune*(1)
