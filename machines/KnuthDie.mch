MACHINE KnuthDie
// Knuth and Yao's fair die from a fair coin. The flips lead down a binary tree, in which node n has the children 2n and
// 2n + 1. Its leaves 9 to 14 are the faces, and from the spare leaves 8 and 15 the walk goes back up to 2 and 3.
DEFINITIONS
  done == (face /= 0);
  ASSERT_PCTL_1 == "P=? [F {face = 6}]";
  ASSERT_PCTL_2 == "R{\"flips\"}=? [F {done}]";
  ASSERT_PCTL_3 == "P>=1 [F {done}]"
VARIABLES node, face
INVARIANT node : 0..7 & face : 0..6 & (node = 0 <=> done)
INITIALISATION node := 1 || face := 0
OPERATIONS
  flip = SELECT not(done) THEN
    /*@ reward flips 1 */ /*@ uniform */
    ANY child WHERE child : {2 * node, 2 * node + 1} THEN
      IF child < 8 THEN node := child
      ELSIF child : {8, 15} THEN node := child / 4
      ELSE node := 0 || face := child - 8
      END
    END
  END;

  chose(shown) = SELECT done & shown = face THEN skip END
END
