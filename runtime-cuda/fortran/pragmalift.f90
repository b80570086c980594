! What generated Fortran calls. pragmalift.h describes the procedures that have the same names in C.
!
! A variable crosses as a view. The procedures without bind(c) take gfortran's own descriptors, so no argument is ever
! copied, and `target` makes the compiler assume that any later call may read or write the variable. An argument named
! `number` may have any kind.
module pragmalift
  use, intrinsic :: iso_c_binding, only: pl_int => c_int, pl_long => c_long_long, pl_pointer => c_ptr
  implicit none

  integer(pl_int), parameter :: PL_ALLOCATE = 0, PL_TO = 1, PL_FROM = 2, PL_TO_FROM = 3, PL_PRESENT = 4
  integer(pl_int), parameter :: PL_IF_PRESENT = 8, PL_ZERO = 16, PL_ALWAYS = 32, PL_FINALIZE = 64, PL_ONE_COUNT = 256
  integer(pl_int), parameter :: PL_UNCHANGED = 2048
  integer(pl_int), parameter :: PL_DEFAULT_QUEUE = -1, PL_DEFAULT_TYPE = 1, PL_HOST = 2, PL_GPU = 4
  integer(pl_int), parameter :: PL_NO_STREAM = 0, PL_WITH_STREAM = 1

  type, bind(c) :: pl_dimension
    integer(pl_long) :: lower, extent, stride
  end type

  type, bind(c) :: pl_array
    type(pl_pointer) :: first
    integer(pl_long) :: element_bytes, rank
    type(pl_dimension) :: dimensions(15)
  end type

  ! Each is written out: gfortran 12 passes the wrong arguments in a second call through an abstract interface.
  interface
    ! An absent or unallocated variable has a null view. Lower bounds are 1 unless they are given.
    type(pl_array) function pl_view(variable, lower_bounds, assumed_size)
      import
      type(*), optional, target :: variable(..)
      type(*), optional, intent(in) :: lower_bounds(..), assumed_size
    end function

    ! The same for a variable of any derived type.
    type(pl_array) function pl_object_view(variable, lower_bounds, assumed_size)
      import
      class(*), target :: variable(..)
      type(*), optional, intent(in) :: lower_bounds(..), assumed_size
    end function

    ! The same for one C pointer, which gfortran would describe by its value and not its address.
    type(pl_array) function pl_pointer_view(variable)
      import
      type(*), optional, target :: variable
    end function

    type(pl_pointer) function pl_first(view)
      import
      type(pl_array) :: view
    end function

    integer(pl_long) function pl_integer(number)
      import
      type(*), intent(in) :: number(..)
    end function

    subroutine pl_begin(file, number)
      character(*), intent(in) :: file
      type(*), intent(in) :: number(..)
    end subroutine

    logical(4) function pl_offloaded()
    end function

    logical(4) function pl_replay()
    end function

    ! Before pl_replayed, says where an allocatable array is now.
    subroutine pl_follow(name, view)
      import
      character(*), intent(in) :: name
      type(pl_array) :: view
    end subroutine

    subroutine pl_replayed() bind(c)
    end subroutine

    subroutine pl_end() bind(c)
    end subroutine

    subroutine pl_hold_waits() bind(c)
    end subroutine

    subroutine pl_release_waits() bind(c)
    end subroutine

    subroutine pl_wait_all() bind(c)
    end subroutine

    subroutine pl_own_queue() bind(c)
    end subroutine

    subroutine pl_nowait() bind(c)
    end subroutine

    subroutine pl_depend() bind(c)
    end subroutine

    subroutine pl_init() bind(c)
    end subroutine

    subroutine pl_shutdown() bind(c)
    end subroutine

    subroutine pl_set_device() bind(c)
    end subroutine

    subroutine pl_if(number)
      type(*), intent(in) :: number(..)
    end subroutine

    subroutine pl_select(number)
      type(*), intent(in) :: number(..)
    end subroutine

    subroutine pl_device(number)
      type(*), intent(in) :: number(..)
    end subroutine

    subroutine pl_async(number)
      type(*), intent(in) :: number(..)
    end subroutine

    subroutine pl_wait(number)
      type(*), intent(in) :: number(..)
    end subroutine

    subroutine pl_wait_device(number)
      type(*), intent(in) :: number(..)
    end subroutine

    subroutine pl_set_default_queue(number)
      type(*), intent(in) :: number(..)
    end subroutine

    ! In these, a section means that part of the variable alone.
    subroutine pl_map(flags, name, variable, section)
      import
      integer(pl_int), value :: flags
      character(*), intent(in) :: name
      type(pl_array) :: variable
      type(pl_array), optional :: section
    end subroutine

    subroutine pl_map_implicitly(flags, name, variable, section)
      import
      integer(pl_int), value :: flags
      character(*), intent(in) :: name
      type(pl_array) :: variable
      type(pl_array), optional :: section
    end subroutine

    subroutine pl_enter(flags, name, variable, section)
      import
      integer(pl_int), value :: flags
      character(*), intent(in) :: name
      type(pl_array) :: variable
      type(pl_array), optional :: section
    end subroutine

    subroutine pl_exit(flags, name, variable, section)
      import
      integer(pl_int), value :: flags
      character(*), intent(in) :: name
      type(pl_array) :: variable
      type(pl_array), optional :: section
    end subroutine

    subroutine pl_update(flags, name, variable, section)
      import
      integer(pl_int), value :: flags
      character(*), intent(in) :: name
      type(pl_array) :: variable
      type(pl_array), optional :: section
    end subroutine

    ! In these, `target` is a pointer or allocatable component of `holder`.
    subroutine pl_attach(name, holder, target)
      import
      character(*), intent(in) :: name
      type(pl_array) :: holder, target
    end subroutine

    subroutine pl_enter_attach(name, holder, target)
      import
      character(*), intent(in) :: name
      type(pl_array) :: holder, target
    end subroutine

    subroutine pl_exit_detach(flags, name, holder, target)
      import
      integer(pl_int), value :: flags
      character(*), intent(in) :: name
      type(pl_array) :: holder, target
    end subroutine

    subroutine pl_create_interop(with_stream, view)
      import
      integer(pl_int), value :: with_stream
      type(pl_array) :: view
    end subroutine

    subroutine pl_use_interop(view)
      import
      type(pl_array) :: view
    end subroutine

    subroutine pl_destroy_interop(view)
      import
      type(pl_array) :: view
    end subroutine

    subroutine pl_keep_together(view)
      import
      type(pl_array) :: view
    end subroutine

    subroutine pl_preserve(view)
      import
      type(pl_array) :: view
    end subroutine

    ! These stand around a statement that may reallocate a declared variable, the second inside pl_begin and pl_end.
    subroutine pl_before_assignment(name, view)
      import
      character(*), intent(in) :: name
      type(pl_array) :: view
    end subroutine

    subroutine pl_after_assignment(name, view)
      import
      character(*), intent(in) :: name
      type(pl_array) :: view
    end subroutine

    ! Drops the device copies of a local variable whose life is ending. This stands outside pl_begin and pl_end.
    subroutine pl_forget(view)
      import
      type(pl_array) :: view
    end subroutine

    type(pl_pointer) function pl_device_address(flags, name, address)
      import
      integer(pl_int), value :: flags
      character(*), intent(in) :: name
      type(pl_pointer), value :: address
    end function

    ! The view of a contiguous variable's device copy.
    type(pl_array) function pl_device_view(flags, name, view)
      import
      integer(pl_int), value :: flags
      character(*), intent(in) :: name
      type(pl_array) :: view
    end function
  end interface
end module
