@include start-options

@include identity-options

*-v*, *--volume* _HOST_:_GUEST_[:_OPTION_,...]; *--map* _LIST_
	Put _HOST_ in place of what the source had mounted at _GUEST_, and perhaps make it *ro*. The values
	are as in *fcvm-run*(1). All VMs that are given the same path or named volume share it.

*--share-volumes*
	Let it write to the same paths of the host as its source. Named volumes are still copied, unless
	the source is from fcvm 0.2.

@include help-options

## The network

@include network-options

@include secret-file-option

## The process

@include process-options
