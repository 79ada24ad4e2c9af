#include "numbers.h"

#include "core/io.h"

struct pair {
	uint64_t real, shown;
};

static struct fcvm_buffer pairs;
static uint64_t highest_shown;

static size_t pair_count(void)
{
	return pairs.length / sizeof(struct pair);
}

static int compare(const void *a, const void *b)
{
	const struct pair *first = a, *second = b;

	return (first->real > second->real) - (first->real < second->real);
}

void numbers_add(uint64_t real, uint64_t shown)
{
	fcvm_buffer_append(&pairs, &(struct pair){ real, shown }, sizeof(struct pair));
}

int numbers_save(int fd, struct fcvm_error *err)
{
	if (pairs.failed)
		return fcvm_fail_memory(err);
	qsort(pairs.data, pair_count(), sizeof(struct pair), compare);
	int r = fcvm_write_all(fd, pairs.data, pairs.length);

	return r < 0 ? fcvm_fail_code(err, r, "write the files' numbers") : 0;
}

int numbers_load(int fd, struct fcvm_error *err)
{
	int r = fcvm_read_to_end(fd, SIZE_MAX - 1, &pairs);
	if (r < 0)
		return fcvm_fail_code(err, r, "read the files' numbers");
	for (size_t i = 0; i < pair_count(); i++)
		highest_shown = MAX(highest_shown, ((const struct pair *)pairs.data)[i].shown);
	return 0;
}

uint64_t numbers_show(uint64_t real)
{
	const struct pair *found = pair_count() == 0
					   ? NULL
					   : bsearch(&(struct pair){ real }, pairs.data,
						     pair_count(), sizeof(struct pair), compare);

	return found ? found->shown : real + highest_shown;
}
