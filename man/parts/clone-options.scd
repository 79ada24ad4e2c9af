@include vm-options

*-v*, *--volume* _HOST_:_GUEST_[:_OPTION_,...]; *--map* _LIST_
	Point the volume at a _GUEST_ elsewhere, and perhaps make it *ro*. The values are as in
	*fcvm-run*(1). Naming the same path or named volume shares it.

*--share-volumes*
	Let it write to the same paths of the host as its source. Named volumes are still copied.

@include help-options

## The network

@include network-options

## The process

@include process-options
