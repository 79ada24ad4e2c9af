// The header and the library, from C++.
#include <iostream>
#include <memory>

#include <fcvm.h>

int main()
{
	fcvm_error err{};
	fcvm_host *opened = nullptr;

	if (fcvm_host_new(nullptr, &opened, &err) < 0)
		return 1;
	const std::unique_ptr<fcvm_host, decltype(&fcvm_host_free)> host(opened, fcvm_host_free);

	fcvm_op_finish(fcvm_snapshot_remove(host.get(), "nothing"), FCVM_FOREVER, &err);
	std::cout << fcvm_version() << ' ' << err.message << '\n';
}
