#include "fcvm-pool/pace.h"
#include "core/clock.h"
#include "unit.h"

static const struct {
	int64_t starts_ms[3], wait_ms, low_wait_ms;
} hosts[] = {
	{ { 30, 20, 40 }, 250, 50 },
	{ { 600, 700, 650 }, 1200, 240 },
	{ { 30000, 600, 9000 }, 1200, 240 },
};

START_TEST(a_refill_waits_longer_where_clones_are_slow)
{
	struct pace pace = { 0 };

	for (size_t i = 0; i < FCVM_COUNT(hosts[_i].starts_ms); i++)
		pace_note_start(&pace, hosts[_i].starts_ms[i]);
	int64_t before_ms = fcvm_now_ms();

	pace_note_claim(&pace);
	ck_assert_int_ge(pace_deadline(&pace, false), before_ms + hosts[_i].wait_ms);
	ck_assert_int_le(pace_deadline(&pace, false), fcvm_now_ms() + hosts[_i].wait_ms);
	ck_assert_int_ge(pace_deadline(&pace, true), before_ms + hosts[_i].low_wait_ms);
	ck_assert_int_le(pace_deadline(&pace, true), fcvm_now_ms() + hosts[_i].low_wait_ms);
}

static void fail_and_expect(struct pace *pace, int64_t wait_ms)
{
	int64_t before_ms = fcvm_now_ms();

	pace_note_failure(pace);
	ck_assert_int_ge(pace_deadline(pace, true), before_ms + wait_ms);
	ck_assert_int_le(pace_deadline(pace, true), fcvm_now_ms() + wait_ms);
}

START_TEST(failures_double_the_wait_until_a_member_starts)
{
	struct pace pace = { 0 };

	for (int doublings = 0; doublings < 8; doublings++)
		fail_and_expect(&pace, MIN(1000 << doublings, 60000));
	pace_note_start(&pace, 100);
	fail_and_expect(&pace, 1000);
}

void add_pace_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_refill_waits_longer_where_clones_are_slow, 0,
			    FCVM_COUNT(hosts));
	tcase_add_test(tests, failures_double_the_wait_until_a_member_starts);
}
