! The generic forms of OpenACC's routines, for any type, rank and integer kind.
! test-no-launch
! test-flags: -fopenacc
program openacc_routines
  use, intrinsic :: iso_c_binding
  use openacc
  implicit none
  type point
    real(8) :: x
    integer :: tags(3)
  end type
  type(point) :: points(11)
  real(8), allocatable, asynchronous :: grid(:, :)
  integer, target :: cells(100), scalar
  character(7) :: words(3)
  character(80) :: name
  type(c_ptr) :: memory
  integer :: i

  call check(acc_get_device_type() == acc_device_nvidia .and. acc_on_device(acc_device_host), 1)
  call acc_set_device_num(0_8, acc_device_nvidia)
  name = repeat('?', 80)
  call acc_get_property_string(0, acc_device_current, acc_property_name, name)
  call check(len_trim(name) > 0 .and. index(name, '?') == 0, 2)

  allocate (grid(-2:34, 13), source=1.5d0)
  call acc_copyin(grid(:, 3:5))
  call check(acc_is_present(grid(:, 5)) .and. .not. acc_is_present(grid(:, 5:6)), 3)
  call check(acc_is_present(grid(34, 5), 8) .and. .not. acc_is_present(grid(34, 5), 9_8), 4)
  grid = 0
  call acc_update_self_async(grid(0, 4), 16_2, 1)
  call acc_wait(1_8)
  call check(sum(grid) == 3, 5)
  call acc_copyout_async(grid(:, 3:5), 1_acc_handle_kind)
  i = acc_wait_any(2, [acc_async_sync, 1])
  call check(i == 2 .and. sum(grid) == 1.5d0*37*3, 6)

  points = point(2, [1, 2, 3])
  words = 'present'
  scalar = 4
  call acc_pcopyin(points)
  call acc_copyin(words)
  call acc_copyin(scalar)
  call acc_create(scalar)
  points(11)%tags(3) = 0
  words(3) = ''
  scalar = 0
  call acc_copyout(points)
  call acc_copyout(words)
  call acc_copyout_finalize(scalar)
  call check(points(11)%tags(3) == 3 .and. words(3) == 'present' .and. scalar == 4, 7)
  call acc_copyin(cells(5:4))
  call check(.not. acc_is_present(cells(5:5)), 8)

  memory = acc_malloc(c_sizeof(cells))
  call acc_memcpy_to_device(memory, [(i, i=1, 100)], 400)
  call acc_map_data(cells, memory, 400_c_size_t)
  call check(c_associated(acc_deviceptr(cells), memory) .and. c_associated(acc_hostptr(memory), c_loc(cells)), 9)
  call acc_update_self(cells)
  call acc_unmap_data(cells)
  call acc_memcpy_from_device_async(scalar, memory, 4, 2)
  call acc_wait_all()
  call acc_free(memory)
  call check(sum(cells) == 5050 .and. scalar == 1, 10)
  print '(a)', 'ok'
contains
  subroutine check(holds, number)
    logical, intent(in) :: holds
    integer, intent(in) :: number
    if (.not. holds) error stop number
  end subroutine
end program
