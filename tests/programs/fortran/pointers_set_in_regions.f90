! A pointer keeps the target that a region gives it, through all of the region's loops.
program pointers_set_in_regions
  implicit none
  type cell
    real :: mass = 1
  end type
  real, target :: a(4, 2)
  integer, target :: count
  type(cell), target :: cells(100)
  real, pointer :: column(:)
  type(cell), pointer :: here
  integer :: i

  a = 1
  column => a(:, 1)
  !$acc kernels copy(a)
  column => a(:, 2)
  column = column * 5
  !$acc end kernels
  if (any(a(:, 1) /= 1) .or. any(a(:, 2) /= 5)) error stop 1

  nullify(column)
  !$omp target map(a)
  column => a(:, 2)
  !$omp parallel do
  do i = 1, 4
    column(i) = column(i) + i
  end do
  nullify(column)
  !$omp end target
  if (a(4, 2) /= 9) error stop 2

  call with_private_pointers(.true.)
  call with_private_pointers(.false.)
  if (a(1, 1) /= 9 .or. a(4, 2) /= 36 .or. cells(100)%mass /= 201) error stop 3

  count = 0
  !$omp target
  count = count + 1
  !$omp end target
  if (count /= 1) error stop 4
contains
  subroutine with_private_pointers(offload)
    logical :: offload
    !$acc parallel copy(a) private(column) if(offload)
    column => a(:, 2)
    !$acc loop
    do i = 1, 4
      column(i) = column(i) * 2
    end do
    column => a(:, 1)
    !$acc loop
    do i = 1, 4
      column(i) = column(i) * 3
    end do
    !$acc end parallel

    !$acc parallel loop private(here) if(offload)
    do i = 1, size(cells)
      here => cells(i)
      here%mass = here%mass + i
    end do
  end subroutine
end program
