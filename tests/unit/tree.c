/* Layers, from tar streams to a file system that libext2fs reads back. */
#include <archive_entry.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "core/io.h"
#include "disk/ext4.h"
#include "fcvm-image/filesystem.h"
#include "unit.h"

static struct fcvm_error err;

/*
 * A word is a file, a directory if it ends in '/', a symbolic link with '>' or a hard one with '='.
 */
static void write_word(struct archive *tar, char *word)
{
	struct archive_entry *entry = archive_entry_new();
	char *target = strpbrk(word, ">=");

	archive_entry_set_mode(entry, (word[strlen(word) - 1] == '/' ? AE_IFDIR : AE_IFREG) | 0755);
	if (target && *target == '>') {
		archive_entry_set_filetype(entry, AE_IFLNK);
		archive_entry_set_symlink(entry, target + 1);
	} else if (target) {
		archive_entry_set_hardlink(entry, target + 1);
	}
	if (target)
		*target = '\0';
	archive_entry_set_pathname(entry, word);
	archive_entry_set_size(entry, target ? 0 : 1);
	ck_assert_int_eq(archive_write_header(tar, entry), ARCHIVE_OK);
	archive_write_data(tar, "x", 1);
	archive_entry_free(entry);
}

static int apply_words(struct layer_target *target, char *words)
{
	AUTO_BLOB struct blob blob = { .fd = memfd_create("layer", 0) };
	struct archive *tar = archive_write_new();
	struct digest diff_id;

	archive_write_set_format_pax(tar);
	archive_write_open_fd(tar, blob.fd);
	while (words)
		write_word(tar, strsep(&words, " "));
	archive_write_free(tar);
	blob.size = (uint64_t)lseek(blob.fd, 0, SEEK_END);
	return layer_apply(target, &blob, &diff_id, &err);
}

struct listing {
	ext2_filsys fs;
	const char *prefix;
	struct fcvm_list *paths;
};

static int list_entry(struct ext2_dir_entry *entry, int offset, int size, char *block, void *object)
{
	const struct listing *listing = object;
	bool is_directory = ext2fs_dirent_file_type(entry) == EXT2_FT_DIR;
	char path[PATH_MAX];

	(void)offset, (void)size, (void)block;
	if (entry->name[0] == '.' && is_directory)
		return 0;
	snprintf(path, sizeof(path), "%s%.*s%s", listing->prefix, ext2fs_dirent_name_len(entry),
		 entry->name, is_directory ? "/" : "");
	fcvm_list_add(listing->paths, path);
	if (is_directory)
		ext2fs_dir_iterate(listing->fs, entry->inode, 0, NULL, list_entry,
				   &(struct listing){ listing->fs, path, listing->paths });
	return 0;
}

static void list_disk(int disk, struct fcvm_buffer *out)
{
	FCVM_AUTO_EXT4 ext2_filsys fs = NULL;
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };

	ck_assert_int_eq(ext2fs_open(fcvm_fd_path(disk).text, 0, 0, 0, unix_io_manager, &fs), 0);
	ext2fs_dir_iterate(fs, EXT2_ROOT_INO, 0, NULL, list_entry,
			   &(struct listing){ fs, "", &paths });
	fcvm_list_sort(&paths);
	for (size_t i = 0; i < paths.count; i++)
		fcvm_buffer_printf(out, "%s%s", i > 0 ? " " : "", paths.items[i]);
}

/* Layers are separated by '|'. */
static const char *const cases[][2] = {
	{ "./ a/b ./c /d", "a/ a/b c d" },
	{ "a b|.wh.a", "b" },
	{ "a|a .wh.a", "a" },
	{ "a|.wh.a a", "a" },
	{ "d/old|d/new .wh.d", "d/ d/new" },
	{ "d/old d/e/old|d/e/new d/.wh..wh..opq", "d/ d/e/ d/e/new" },
	{ "d/old|d/.wh..wh..opq d/new", "d/ d/new" },
	{ "d/old|d/", "d/ d/old" },
	{ "d/old|d|d/", "d/" },
	{ "a|.wh..wh..opq b", "b" },
	{ "a|none/.wh.a .wh.none .wh. .wh..wh.plnk/", "a" },
	{ "a b=a|.wh.a", "b" },
	{ "a a=a", "a" },
	{ "d/a d=d/a", "d" },
	{ "u/l/ l>u/l|l/f", "l u/ u/l/ u/l/f" },
	{ "u/l/f l>/u/l|l/.wh.f", "l u/ u/l/" },
	{ "up>../..|up/f", "f up" },
	{ "d/ d/self>.|d/self/self", "d/ d/self" },
	{ "../a", "../a: it points outside the root" },
	{ "a|a/b", "a/b: a is not a directory" },
	{ "a=b", "a: it is a hard link to b, which is not a file of the image" },
	{ "d/ a=d", "a: it is a hard link to d, which is not a file of the image" },
	{ ".>a", ".: the root must be a directory" },
};

START_TEST(layers_apply_as_the_spec_says)
{
	FCVM_AUTO_FREE char *layers = strdup(cases[_i][0]);
	FCVM_AUTO_BUFFER struct fcvm_buffer listing = { 0 };
	struct layer_target target = { .disk = memfd_create("disk", 0) };
	int r = tree_init(&target.tree, &err);

	for (char *rest = layers; rest && r == 0;)
		r = apply_words(&target, strsep(&rest, "|"));
	if (r == 0) {
		ck_assert_int_eq(filesystem_write(&target, &err), 0);
		list_disk(target.disk, &listing);
	}
	ck_assert_str_eq(r < 0 ? err.message : fcvm_buffer_text(&listing), cases[_i][1]);
	tree_free(&target.tree);
	ck_assert_uint_eq(target.tree.node_count, 0);
}

/* More extents than an inode holds. The file is all holes, so it costs nothing. */
START_TEST(large_file_maps_to_its_blocks)
{
	struct node file = { .mode = S_IFREG | 0644,
			     .file = { FCVM_EXT4_FIRST_FREE_BLOCK, 100 * FCVM_GIB + 1 } };
	struct layer_target target = { .disk = memfd_create("disk", 0),
				       .blocks_taken = node_block_count(&file) };
	FCVM_AUTO_EXT4 ext2_filsys fs = NULL;
	blk64_t physical;

	ck_assert_int_eq(
		tree_init(&target.tree, &err) | tree_add(&target.tree, "large", &file, &err), 0);
	ck_assert_msg(filesystem_write(&target, &err) == 0, "%s", err.message);
	ck_assert_int_eq(ext2fs_open(fcvm_fd_path(target.disk).text, 0, 0, 0, unix_io_manager, &fs),
			 0);
	for (uint64_t block = target.blocks_taken - 1; block < target.blocks_taken; block -= 9973) {
		ck_assert_int_eq(ext2fs_bmap2(fs, EXT2_FIRST_INODE(fs->super), NULL, NULL, 0, block,
					      NULL, &physical),
				 0);
		ck_assert_uint_eq(physical, FCVM_EXT4_FIRST_FREE_BLOCK + block);
	}
	tree_free(&target.tree);
}

void add_tree_tests(TCase *tests)
{
	tcase_add_loop_test(tests, layers_apply_as_the_spec_says, 0, FCVM_COUNT(cases));
	tcase_add_test(tests, large_file_maps_to_its_blocks);
}
