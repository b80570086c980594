! The device routines under their standard names, for code that reaches them through omp_lib.h or an external statement.
! They are in an archive that comes before libgomp on the link line, and that only such code draws them from.

integer function omp_get_num_devices()
  use omp_lib, only: ours => omp_get_num_devices
  omp_get_num_devices = ours()
end function

integer function omp_get_initial_device()
  use omp_lib, only: ours => omp_get_initial_device
  omp_get_initial_device = ours()
end function

integer function omp_get_device_num()
  use omp_lib, only: ours => omp_get_device_num
  omp_get_device_num = ours()
end function

integer function omp_get_default_device()
  use omp_lib, only: ours => omp_get_default_device
  omp_get_default_device = ours()
end function

subroutine omp_set_default_device(device)
  use omp_lib, only: ours => omp_set_default_device
  integer :: device
  call ours(device)
end subroutine

function omp_target_alloc(bytes, device) bind(c)
  use, intrinsic :: iso_c_binding
  use omp_lib, only: ours => omp_target_alloc
  integer(c_size_t), value :: bytes
  integer(c_int), value :: device
  type(c_ptr) :: omp_target_alloc
  omp_target_alloc = ours(bytes, device)
end function

subroutine omp_target_free(address, device) bind(c)
  use, intrinsic :: iso_c_binding
  use omp_lib, only: ours => omp_target_free
  type(c_ptr), value :: address
  integer(c_int), value :: device
  call ours(address, device)
end subroutine

function omp_target_is_present(host, device) bind(c)
  use, intrinsic :: iso_c_binding
  use omp_lib, only: ours => omp_target_is_present
  type(c_ptr), value :: host
  integer(c_int), value :: device
  integer(c_int) :: omp_target_is_present
  omp_target_is_present = ours(host, device)
end function

function omp_target_associate_ptr(host, address, bytes, offset, device) bind(c)
  use, intrinsic :: iso_c_binding
  use omp_lib, only: ours => omp_target_associate_ptr
  type(c_ptr), value :: host, address
  integer(c_size_t), value :: bytes, offset
  integer(c_int), value :: device
  integer(c_int) :: omp_target_associate_ptr
  omp_target_associate_ptr = ours(host, address, bytes, offset, device)
end function

function omp_target_disassociate_ptr(host, device) bind(c)
  use, intrinsic :: iso_c_binding
  use omp_lib, only: ours => omp_target_disassociate_ptr
  type(c_ptr), value :: host
  integer(c_int), value :: device
  integer(c_int) :: omp_target_disassociate_ptr
  omp_target_disassociate_ptr = ours(host, device)
end function

function omp_target_memcpy(to, from, bytes, to_at, from_at, to_device, from_device) bind(c)
  use, intrinsic :: iso_c_binding
  use omp_lib, only: ours => omp_target_memcpy
  type(c_ptr), value :: to, from
  integer(c_size_t), value :: bytes, to_at, from_at
  integer(c_int), value :: to_device, from_device
  integer(c_int) :: omp_target_memcpy
  omp_target_memcpy = ours(to, from, bytes, to_at, from_at, to_device, from_device)
end function

function omp_target_memcpy_rect(to, from, bytes, rank, volume, to_at, from_at, to_n, from_n, to_on, from_on) bind(c)
  use, intrinsic :: iso_c_binding
  use omp_lib, only: ours => omp_target_memcpy_rect
  type(c_ptr), value :: to, from
  integer(c_size_t), value :: bytes
  integer(c_int), value :: rank, to_on, from_on
  integer(c_size_t), dimension(*) :: volume, to_at, from_at, to_n, from_n
  integer(c_int) :: omp_target_memcpy_rect
  omp_target_memcpy_rect = ours(to, from, bytes, rank, volume, to_at, from_at, to_n, from_n, to_on, from_on)
end function
