"""An exception for each status of the library."""


class Error(RuntimeError):
    """A failure that the library reported. `status` is its word for it, such as "invalid"."""

    status: str


class InvalidError(Error, ValueError):
    """The call is wrong on any device. Nothing has been written."""

    status = "invalid"


class UnsupportedError(Error):
    """This device cannot do it. The message names the limit."""

    status = "unsupported"


class OutOfRangeError(Error, IndexError):
    """A gather met an index out of range."""

    status = "index"


class NoDeviceError(Error):
    """No device matches the selector, or its driver is missing."""

    status = "no_device"


class OutOfHostMemoryError(Error, MemoryError):
    """The host has no room. The device stays usable."""

    status = "out_of_host_memory"


class OutOfDeviceMemoryError(Error, MemoryError):
    """The device has no room. It stays usable."""

    status = "out_of_device_memory"


class WaitTimeoutError(Error, TimeoutError):
    """The work goes on; wait again."""

    status = "timeout"


class DeviceLostError(Error):
    """The device and its tensors are gone for good. Open a new `Device`."""

    status = "device_lost"


class DriverError(Error):
    """Any other failure of the driver."""

    status = "driver_error"


BY_STATUS = {kind.status: kind for kind in Error.__subclasses__()}
