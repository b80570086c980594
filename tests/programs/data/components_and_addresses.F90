! Checks Fortran components under both models: pointers that are attached and moved, members mapped without their
! holder, a mapper, device addresses of members and of C pointers, and a directive that stands under an #ifdef.
! test-flags: -fopenacc -fopenmp
module meshes
  use, intrinsic :: iso_c_binding
  use omp_lib
  use openacc
  implicit none
  integer, parameter :: n = 907

  type mesh
    integer :: count = n, spare(4) = 0
    real, pointer :: current(:) => null(), gain => null()
    logical, allocatable :: wet(:, :)
  end type

  type series
    integer(8), allocatable :: values(:)
  end type
  !$omp declare mapper(series :: s) map(s, s%values)

  real, pointer :: table(:)
  !$acc declare create(table)
contains
  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, 'wrong: ', what
    error stop 1
  end subroutine

  real function entry_at(i)
    !$acc routine seq
    integer, intent(in) :: i
    entry_at = table(i)
  end function

  subroutine moved_pointers()
    real, target :: even(n), odd(-1:n - 2), gain
    type(mesh) :: m
    integer :: i
    even = 2; odd = 1; gain = 10
    m%current => even; m%gain => gain; table => odd
    !$acc data copy(even, odd) copyin(m, m%gain)
    !$acc parallel loop attach(m%current)
    do i = 1, n
      m%current(i) = m%current(i)*m%gain + entry_at(i - 2)
    end do
    m%current => odd; table => even
    call acc_attach(m%current)
#ifdef _OPENACC
    !$acc parallel loop
#endif
    do i = lbound(m%current, 1), ubound(m%current, 1)
      m%current(i) = i + entry_at(i + 2)
    end do
    if (gain > 0) call acc_detach(m%current)
    !$acc end data
    call expect(all(even == 21) .and. odd(-1) == 20 .and. associated(m%current, odd), 'moved pointers')
  end subroutine

  subroutine flood(wet)
    logical :: wet(3, n)
    integer :: j
    !$acc parallel loop deviceptr(wet)
    do j = 1, n
      wet(2, j) = .true.
    end do
  end subroutine

  subroutine lone_members()
    type(mesh) :: m
    integer :: j
    allocate(m%wet(3, n), source=.false.)
    !$acc data copy(m%wet)
    !$acc host_data use_device(m%wet)
    call flood(M % wet)
    !$acc end host_data
    !$acc parallel loop
    do j = 1, m%count
      m%wet(3, j) = m%wet(2, j)
    end do
    !$acc end data
    call expect(count(m%wet) == 2*n, 'a member without its holder')
    !$omp target map(to: m%count) map(from: m%spare(2:3))
    m%spare(2:3) = m%count
    !$omp end target
    !$omp target teams loop
    do j = 1, n
      m%wet(1, j) = m%wet(3, j)
    end do
    call expect(all(m%wet), 'an allocatable component that no clause names')
    call expect(all(m%spare == [0, n, n, 0]), 'two members of one holder')
  end subroutine

  subroutine c_pointers()
    integer, target :: line(n)
    integer, pointer :: view(:)
    type(c_ptr) :: address, seen
    line = 0
    address = c_loc(line)
    !$omp target data map(line) use_device_ptr(address)
    !$omp target is_device_ptr(address) private(view) map(from: seen)
    call c_f_pointer(address, view, [n])
    seen = address
    view(n) = 5
    !$omp end target
    call expect(c_associated(seen, address), 'a mapped C pointer')
    !$omp end target data
    call expect(line(n) == 5 .and. c_associated(address, c_loc(line)), 'C pointers')
  end subroutine

  subroutine private_associations()
    integer, target :: first(n), second(n)
    integer, pointer :: still(:), moving(:), lone
    integer, pointer, contiguous :: dense(:)
    integer :: i
    first = 0
    second = 0
    still => first(n:1:-1)
    moving => first
    lone => second(1)
    !$omp target teams distribute parallel do firstprivate(still)
    do i = 1, n
      still(i) = i
    end do
    call expect(first(1) == n .and. first(n) == 1, 'the target of a firstprivate pointer is shared')
    !$omp target map(first, second)
    !$omp parallel do firstprivate(moving) private(dense)
    do i = 1, n
      moving(i) = -i
      moving => second
      dense => second(i:n)
      dense(1) = 2*i
      moving(i) = moving(i) + 1
      moving => first
    end do
    !$omp end target
    call expect(all(first == [(-i, i = 1, n)]) .and. all(second == [(2*i + 1, i = 1, n)]), 'private pointers that move')
    !$omp target firstprivate(lone)
    lone = 9
    !$omp end target
    call expect(second(1) == 9 .and. associated(moving, first), 'a firstprivate scalar pointer')
  end subroutine

  subroutine mapped_series()
    type(series) :: both(2)
    integer :: i
    allocate(both(1)%values(n), both(2)%values(0:n), source=3_8)
    !$omp target teams loop
    do i = 1, n
      both(2)%values(i) = both(1)%values(i)*i
    end do
    call expect(both(2)%values(0) == 3 .and. both(2)%values(n) == 3*n, 'a mapper on an array')
  end subroutine
end module

program components_and_addresses
  use meshes
  call moved_pointers()
  call lone_members()
  call c_pointers()
  call private_associations()
  call mapped_series()
  print '(a)', 'ok'
end program
