fcvm-artifact(5)

# NAME

fcvm-artifact - a snapshot as a registry holds it

# DESCRIPTION

A snapshot is an OCI image manifest with the *artifactType* *application/vnd.fcvm.snapshot.v1*. The types below start with
*application/vnd.fcvm.snapshot.* too. Later releases read this version, and a later version is refused. *fcvm-store*(5) describes the
snapshot's files and its record. The guest's kernel and agent are in its memory, so a clone needs no other file.

The manifest's annotation *fcvm.machine* is a JSON object with *architecture* and these members of the record's *config*: *hypervisor*, *hypervisor_version*,
*accelerator*, *cpu*, *vcpu*, *memory_mib*, *vmm_from_profile* and *kernel_profile*. An OCI index over several snapshots repeats it in each entry. An entry without it is ignored.

# BLOBS

*config.v1+json*
	An object with *format*, 1; the record as *snapshot*; and *working_set*. That maps the name of a file to pairs of numbers, rising: the position of a chunk in the
	file's blob, and how many follow from there.

*index.v1+zstd*
	One for each file, which the annotation *fcvm.file* names. It is one zstd frame that states its size. Numbers are little-endian. It has "fcvmindx", the format, 1 (4 bytes), and the file's length (8). Then comes an entry for each
	chunk, in the blob's order: its window (4), a bit for each page of that which it has (4), its length in the blob (4), and the SHA-256 of its pages (32).

*chunks.v1+zstd*
	One for each file that is not all zeros, with the same annotation. It is the chunks end to end, each one zstd frame.

A window is 16 pages of 4 KiB, and has at most one chunk. That holds its pages that are not zeros. A short last page is padded with zeros.

The windows that were in the working set when a store first pushed the file come first, in the order of their use. The others follow in the file's order. So the
working set is one range of each blob, and the same file gives the same blob again.

The manifest's digest covers each index, and the index covers each chunk. So a chunk is checked alone, without the rest of its blob.

# LIMITS

A snapshot past one of these is refused before any chunk is fetched.

[[ Snapshots in an index
:> 64
|  A manifest, index or configuration
:  16 MiB
|  Blobs of a snapshot
:  2,048
|  Chunks of all its files, which hold up to 256 GiB
:  4,194,304
|  The length of a file, with its holes
:  8,200 GiB

A push takes up to 4,096 windows of each file into the working set.

# SEE ALSO

*fcvm-snapshot-push*(1), *fcvm-snapshot-pull*(1), *fcvm-image*(1), *fcvm-store*(5)
