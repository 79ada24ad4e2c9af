#include "faults.h"

#include <poll.h>
#include <sys/ioctl.h>

#include <linux/userfaultfd.h>

#include "cli/report.h"
#include "core/io.h"
#include "filler.h"

#define EVENTS_AT_ONCE 64

/* Each page that is filled is private to the VM, so a lone fault brings only a few. */
#define USUAL_RUN 16
#define LONGEST_RUN 256

/* Between this many pages of the working set, the faults get their turn. */
#define PREFETCH_PAGES 128

/* The VM's thread has yet to notice that its event was read, and nothing says when it does. */
#define BUSY_WAIT_MS 1

struct fault {
	uint64_t address;
	bool is_protected; /* else the page is missing */
};

struct vm {
	struct source *source;
	struct protection *protection;
	int socket, uffd;
	struct layout layout;
	struct filler filler;
	struct fcvm_buffer faults;
	size_t fault_count;
	bool is_recording;

	/* What is left to prefetch: a part of one run, and then the others. */
	struct page_run current;
	const struct page_run *upcoming;
	size_t upcoming_count;
};

static void note_removal(struct vm *vm, uint64_t start, uint64_t end)
{
	for (size_t i = 0; i < vm->layout.count; i++) {
		const struct region *region = &vm->layout.regions[i];
		uint64_t from = MAX(start, region->address);
		uint64_t to = MIN(end, region->address + region->page_count * FCVM_PAGE_SIZE);

		if (from >= to)
			continue;
		uint64_t page = region->first_page + (from - region->address) / FCVM_PAGE_SIZE;

		filler_forget(&vm->filler, page, (to - from) / FCVM_PAGE_SIZE, true);
		if (vm->protection)
			protection_note_removal(vm->protection, page, (to - from) / FCVM_PAGE_SIZE);
	}
}

static int read_events(struct vm *vm)
{
	struct uffd_msg events[EVENTS_AT_ONCE];
	ssize_t size = read(vm->uffd, events, sizeof(events));

	if (size <= 0)
		return size == 0 ? -EBADF : errno == EAGAIN ? 0 : fcvm_errno();
	for (size_t i = 0; i < (size_t)size / sizeof(*events); i++) {
		struct fault fault = { events[i].arg.pagefault.address,
				       events[i].arg.pagefault.flags & UFFD_PAGEFAULT_FLAG_WP };

		if (events[i].event == UFFD_EVENT_REMOVE)
			note_removal(vm, events[i].arg.remove.start, events[i].arg.remove.end);
		else if (events[i].event == UFFD_EVENT_PAGEFAULT)
			fcvm_buffer_append(&vm->faults, &fault, sizeof(fault));
	}
	return vm->faults.failed ? -ENOMEM : 0;
}

/* The run doubles while the VM reads on. A recording takes no more than is asked for. */
static struct page_run run_around(const struct vm *vm, const struct region *region, uint64_t page)
{
	size_t least = region->unit > 1 ? region->unit : vm->is_recording ? 1 : USUAL_RUN;
	size_t count = fcvm_bits_before(vm->filler.filled, page, LONGEST_RUN);

	if (count < least || region->unit > 1) {
		page -= (page - region->first_page) % least;
		count = least;
	}
	return (struct page_run){
		(uint32_t)page,
		(uint32_t)MIN(count, region_end(region) - page),
	};
}

static int fill_page(struct vm *vm, const struct region *region, uint64_t page)
{
	struct page_run run = run_around(vm, region, page);
	struct uffdio_range range = { region_address_of(region, run.first),
				      run.count * FCVM_PAGE_SIZE };

	filler_forget(&vm->filler, page, region->unit, false);
	filler_plan(&vm->filler, region, run.first, run.count);
	int r = filler_commit(&vm->filler);
	if (r < 0)
		return r;
	if (ioctl(vm->uffd, UFFDIO_WAKE, &range) < 0)
		return fcvm_errno();
	vm->fault_count++;
	vm->is_recording =
		vm->is_recording && working_set_note(vm->source->working_set, run.first, run.count);
	return 0;
}

static int serve_fault(struct vm *vm, const struct fault *fault)
{
	const struct region *region = region_at_address(&vm->layout, fault->address);

	if (!region)
		return -EFAULT;
	uint64_t index = (fault->address - region->address) / FCVM_PAGE_SIZE;
	uint64_t page = region->first_page + index - index % region->unit;

	return fault->is_protected && vm->protection ? protection_allow_write(vm->protection, page)
						     : fill_page(vm, region, page);
}

static int serve_faults(struct vm *vm)
{
	while (vm->faults.length > 0) {
		int r = serve_fault(vm, (const struct fault *)vm->faults.data);
		if (r < 0)
			return r;
		fcvm_buffer_consume(&vm->faults, sizeof(struct fault));
	}
	return 0;
}

static bool has_more_to_prefetch(const struct vm *vm)
{
	return vm->current.count > 0 || vm->upcoming_count > 0;
}

/* What a failure leaves out, the VM asks for when it needs it. */
static void prefetch_some(struct vm *vm)
{
	for (size_t planned = 0; planned < PREFETCH_PAGES && has_more_to_prefetch(vm);) {
		if (vm->current.count == 0) {
			vm->current = *vm->upcoming++;
			vm->upcoming_count--;
		}
		const struct region *region = region_at_page(&vm->layout, vm->current.first);
		uint64_t page = vm->current.first, end = page + vm->current.count;

		if (region && region->unit > 1 && planned > 0)
			break;
		if (region) {
			page -= (page - region->first_page) % region->unit;
			end = MIN(MIN(end, page + PREFETCH_PAGES), region_end(region));
			end = page + roundup(end - page, region->unit);
			filler_plan(&vm->filler, region, page, end - page);
		}
		planned += end - page;
		vm->current.count -= (uint32_t)MIN(vm->current.count, end - vm->current.first);
		vm->current.first = (uint32_t)end;
	}
	filler_commit(&vm->filler);
}

static int take_turn(struct vm *vm, bool has_events)
{
	int r = has_events ? read_events(vm) : 0;

	/* First, as a VM that is ahead of the prefetching would fault on each page. */
	if (r == 0 && has_more_to_prefetch(vm))
		prefetch_some(vm);
	return r ?: serve_faults(vm);
}

static int take_guarded_turn(struct vm *vm, bool has_events)
{
	FCVM_LOCK_FAIRLY(&vm->protection->live.lock);

	return take_turn(vm, has_events);
}

static int serve(struct vm *vm)
{
	for (int r = 0;;) {
		struct pollfd awaited[] = { { vm->uffd, POLLIN }, { vm->socket, POLLRDHUP } };

		poll(awaited, FCVM_COUNT(awaited),
		     r == -EAGAIN		? BUSY_WAIT_MS
		     : has_more_to_prefetch(vm) ? 0
						: -1);
		if (awaited[1].revents)
			return 0;
		r = (vm->protection ? take_guarded_turn : take_turn)(vm, awaited[0].revents);
		if (r < 0 && r != -EAGAIN)
			return r == -ESRCH ? 0 : r;
	}
}

int faults_serve(struct source *source, struct protection *protection, int socket,
		 bool *ret_is_stuck, struct fcvm_error *err)
{
	struct vm vm = { source, protection, socket, -1 };

	int r = handshake_receive(socket, source->memory.page_count, &vm.layout, &vm.uffd, err);
	if (r == 0 && protection)
		protection_attach(protection, &vm.layout, vm.uffd);
	if (r == 0) {
		bool records = vm.is_recording = working_set_begin(source->working_set);

		source_ring(source);
		vm.upcoming = working_set_runs(source->working_set, &vm.upcoming_count);
		r = fcvm_set_nonblocking(vm.uffd) ?: filler_open(&vm.filler, source, protection, vm.uffd) ?: serve(&vm);
		if (records)
			working_set_end(source->working_set);
		if (r < 0)
			fcvm_error_set_code(err, r, "fill its memory");
		cli_log("a VM has gone, after %zu faults", vm.fault_count);
	}
	*ret_is_stuck = r < 0 && vm.uffd >= 0;
	filler_close(&vm.filler);
	fcvm_buffer_free(&vm.faults);
	fcvm_close(&vm.uffd);
	return r;
}
