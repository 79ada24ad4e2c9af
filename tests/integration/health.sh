# Health checks that are commands: an image's, and the user's.

test_images_check_runs_as_its_workload_does() { # sample
	load checked
	boot a checked sleep 1d
	eventually has_health a unhealthy
	in_vm a 'touch ready'
	eventually has_health a healthy
	fork a child
	eventually has_health child healthy
	in_vm child 'rm ready'
	eventually has_health child unhealthy
	has_health a healthy
}

test_options_replace_the_images_check() {
	load checked
	boot off --no-healthcheck checked sleep 1d
	has_health off healthy
	boot excused --health-start-period 1h --health-retries 1 --health-interval 100ms \
		--health-cmd '["sh", "-c", "echo >>count; test -e go"]' checked sleep 1d
	eventually in_vm excused '[ $(wc -l <count) -gt 3 ]'
	has_health excused starting
	in_vm excused 'touch go'
	eventually has_health excused healthy
	# The grace ends with the first pass.
	in_vm excused 'rm go'
	eventually has_health excused unhealthy

	refused 'give only one of' fcvm run --no-healthcheck --health-cmd true checked true
	refused '--startup-snapshot needs' fcvm run --startup-snapshot --health-cmd none checked true
}

test_check_that_hangs_is_killed_whole() {
	boot a --health-cmd 'setsid sleep 777 & sleep 778' --health-timeout 2s --health-interval 1h --health-retries 1 fcvm:busybox sleep 1d
	eventually has_health a unhealthy
	equal "$(field a .health_exit_code)" 137
	eventually in_vm a '! ps -o stat,args | grep -q "^[^Z].*sleep 77[78]"'
	# This workload reaps nothing, so any that had been left to it would still be there.
	omits Z fcvm exec a ps -o stat=
}

test_check_is_not_killed_for_a_freeze() {
	boot a --health-cmd 'echo >>/begun; until [ -e /go ]; do sleep 0.1; done' --health-timeout 8s --health-interval 1h fcvm:busybox sleep 1d
	eventually in_vm a 'test -e /begun'
	fcvm pause a >/dev/null
	begun=$(fcvm exec --vm a sh -c 'wc -l </container/begun')
	sleep 8
	fcvm unpause a >/dev/null
	in_vm a 'touch /go'
	eventually has_health a healthy
	equal "$(in_vm a 'wc -l </begun')" "$begun"
}

test_check_does_not_wait_a_whole_interval_to_pass() {
	boot a --health-cmd 'test -e /ready' --health-interval 1h fcvm:busybox sleep 1d
	has_health a starting
	in_vm a 'touch /ready'
	eventually has_health a healthy
}
