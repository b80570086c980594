C     Old control flow and implicit typing in device code: shared loop
C     ends, every GO TO, statement functions, COMMON, and procedures
C     with no interface.
      PROGRAM LEGACY
      IMPLICIT REAL*8 (A-H,O-Z)
      PARAMETER (N = 613, M = 7)
      DIMENSION GOT(M,N), WANT(M,N)
      INTEGER*2 MARK
      COMMON /KNOBS/ MARK, GAIN, LIMIT
C$ACC DECLARE CREATE(/KNOBS/)
      EXTERNAL WALK
C$ACC ROUTINE(WALK) SEQ
      HALF(X) = X/2 + OFFSET
      MARK = 3
      GAIN = 1.5D0
      LIMIT = 4
      OFFSET = 0.25D0
C$ACC UPDATE DEVICE(/KNOBS/)
C$ACC PARALLEL LOOP COLLAPSE(2) COPYOUT(GOT)
      DO10J=1,N
      DO 10 I = 1, M
   10 GOT(I,J) = HALF(DBLE(I*J))
      DO 20 K = 1, 2
C$ACC PARALLEL LOOP COPY(GOT)
      DO 20 J = 1, N
         IF (MOD(J, 5) .EQ. K) GO TO 20
         CALL WALK(J, GOT(1,J), M)
   20 CONTINUE
      DO 30 J = 1, N
      DO 30 I = 1, M
   30 WANT(I,J) = HALF(DBLE(I*J))
      DO 40 K = 1, 2
      DO 40 J = 1, N
   40 IF (MOD(J, 5) .NE. K) CALL WALK(J, WANT(1,J), M)
      IF (ANY(GOT .NE. WANT)) ERROR STOP 1
      WRITE (*, 50)
   50 FORMAT (2Hok)
      END

      SUBROUTINE WALK(J, ROW, M)
      IMPLICIT REAL*8 (A-H,O-Z)
C$ACC ROUTINE SEQ
      DIMENSION ROW(M), TYPE(2)
      INTEGER*2 MARK
      COMMON /KNOBS/ MARK, GAIN, LIMIT
C$ACC DECLARE CREATE(/KNOBS/)
      TYPE(1) = GAIN
      TYPE(2) = MARK
      IF (MOD(J, 3) - 1) 10, 20, 30
   10 ROW(1) = ROW(1) + TYPE(1)
   20 ROW(2) = ROW(2)*TYPE(2)
   30 GO TO (40, 50), MOD(J, 4)
      ROW(3) = -ROW(3)
   40 ROW(4) = ROW(4) + 1
   50 LAST = LIMIT
      DO 60 I = 1, LAST
         LAST = LAST - 1
   60 ROW(5) = ROW(5) + I*LAST
      ROW(5) = ROW(5) + I
      OUTER: DO I = M, 1, -2
         DO K = I, J, SIGN(3, J - I)
            IF (K .EQ. 9) CYCLE OUTER
            IF (K .GT. 20 + I) EXIT OUTER
            SELECT CASE (K)
            CASE (:2, 12)
               EXIT
            CASE (5:7)
               CYCLE
            END SELECT
            ROW(6) = ROW(6) + K
         END DO
      END DO OUTER
      K = J
      DO WHILE (SUM(ROW(1:2)) + K .GT. 100 .AND. K .GT. 1)
         K = K/2
      END DO
   70 K = K + 3
      IF (K .LT. 10) GO TO 70
      IF (K .GT. 50) RETURN
      ROW(7) = K
      END
