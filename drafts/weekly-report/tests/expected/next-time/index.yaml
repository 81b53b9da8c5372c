changes: []
answer_from: answer.txt
