program main
  use solver, only: create, advance, fetch
  use output, only: save, disturb
  call create(100)
  call save
  call advance
  call fetch
  call save
  call advance
  call save  ! warning: stale-copy
  call disturb
  call advance  ! warning: stale-copy
end program
