! What programs written for other compilers do: indented preprocessor lines, loose argument types and intents, and
! local variables left on the device.
! test-flags: -fopenacc -fopenmp -w
program habits
  use, intrinsic :: openacc
  implicit none
  #define COUNT 1237
  integer :: round, places(2), bits(1)
  integer, allocatable :: spare(:)

  do round = 1, 3
    call leaves_locals(round)
    call keeps_its_table(round)
  end do

  !$acc serial copyout(places)
  #ifdef _OPENACC
    places = [merge(1, 0, acc_on_device(acc_device_host)), merge(1, 0, acc_on_device(acc_device_not_host))]
  #else
    places = -1
  #endif
  !$acc end serial
  if (any(places /= [0, 1])) error stop 1

  call set_to_one(bits)
  if (bits(1) /= transfer(1.0, 0)) error stop 2
  allocate (spare(COUNT))
  call frees(spare)
  if (allocated(spare)) error stop 5
  print '(a)', 'ok'
contains
  subroutine frees(values)
    integer, allocatable, INTENT ( IN ) :: values(:)
    deallocate (values)
  end subroutine
end program

subroutine set_to_one(values)
  real :: values(1)
  values = 1
end subroutine

subroutine leaves_locals(round)
  use openacc
  implicit none
  integer :: round, i, total, fixed(COUNT), automatic(COUNT + round)
  integer, allocatable :: grown(:), never(:)
  fixed = round
  automatic = 10*round
  allocate (grown(COUNT), source=100*round)
  !$acc enter data copyin(fixed(1:COUNT - round), grown)
  call acc_copyin(automatic)
  if (round > 3) call acc_create(never)
  total = 0
  !$acc parallel loop reduction(+:total) present(fixed(1:1000), automatic, grown)
  do i = 1, 1000
    total = total + fixed(i) + automatic(i) + grown(i)
  end do
  if (total /= 111000*round) error stop 3
  if (round == 1) return
  total = 0
end subroutine

subroutine keeps_its_table(round)
  implicit none
  integer :: round
  integer, allocatable, save :: table(:)
  if (round == 1) then
    allocate (table(COUNT), source=7)
    !$acc enter data copyin(table)
  end if
  table = 0
  !$acc update self(table)
  if (any(table /= 7)) error stop 4
end subroutine
