*--secret-file* _NAME_=_FILE_
	Take the value of the secret _NAME_ from this file, without the blanks around it, and not from the variable _NAME_. A VM that has a secret is refused without either.
